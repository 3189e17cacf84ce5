# Nothing but a version.
version: 1
