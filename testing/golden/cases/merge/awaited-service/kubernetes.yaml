# The cluster is empty.
