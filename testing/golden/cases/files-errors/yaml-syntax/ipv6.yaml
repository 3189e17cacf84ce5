address: [::1]:80
