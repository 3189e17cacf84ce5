delete: [HTTPProxy default/root]
