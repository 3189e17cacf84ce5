events:
  Ingress default/web:
    - reason: InvalidPath
      note: "the path `/a?b` is ignored: leave out the query, and percent-encode spaces and all that is not ASCII"
    - reason: InvalidPath
      note: "the path `/bad/*+` is ignored: it is not a valid regex: RE2 has no repetition of a repetition; use RE2's syntax, in ASCII; put a `\\` before a sign that is meant as itself, also a `-` in a class"
