// note: a comment
services: {}
