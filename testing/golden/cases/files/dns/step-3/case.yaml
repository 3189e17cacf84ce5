# A service with no other endpoints keeps its last addresses.
dns: {failed.example.com: null}
depends_on_history: true
