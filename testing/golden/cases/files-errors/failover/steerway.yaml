# `failover`.
services:
  a: {}
  db: {protocol: tcp}
  empty: {failover: []}
  nine: {failover: [a, a, a, a, a, a, a, a, a]}
  not-a-list: {failover: a}
  beside-endpoints: {failover: [a], endpoints: [nowhere]}
  bad-members: {failover: [unknown, "*", [a], nested, bad-members]}
  nested: {failover: [a, db]}
  with-protocol: {failover: [db], protocol: http}
  caller: {routes: [{to: {nested: 1, with-protocol: 1}}]}
