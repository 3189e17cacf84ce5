# The last instances stay.
depends_on_history: true
