delete: [ReferenceGrant other/services]
