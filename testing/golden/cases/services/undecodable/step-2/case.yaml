depends_on_history: true
