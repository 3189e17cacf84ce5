# A file without content is fine beside others.
