# An invalid or emptied file leaves the last good state, and the next valid one takes effect whole.
services:
  web: {endpoints: [10.0.0.1:80]}
