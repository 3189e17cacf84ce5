hosts: [*.example.com]
