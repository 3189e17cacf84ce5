apiVersion: gateway.networking.k8s.io/v1
date: "2027-01-02T08:54:25Z"
gatewayAPIChannel: experimental
gatewayAPIVersion: v1.6.3
implementation:
  contact:
  - none
  organization: steerway
  project: steerway
  url: none
  version: 0.1.0
kind: ConformanceReport
mode: default
profiles:
- core:
    result: success
    statistics:
      Failed: 0
      Passed: 7
      Skipped: 0
  extended:
    result: success
    statistics:
      Failed: 0
      Passed: 7
      Skipped: 0
    supportedFeatures:
    - MeshClusterIPMatching
    - MeshConsumerRoute
    - MeshHTTPRouteBackendRequestHeaderModification
    - MeshHTTPRouteNamedRouteRule
    - MeshHTTPRouteQueryParamMatching
    - MeshHTTPRouteRedirectPath
    - MeshHTTPRouteRedirectPort
    - MeshHTTPRouteRewritePath
    - MeshHTTPRouteSchemeRedirect
  name: MESH-HTTP
  summary: Core tests succeeded. Extended tests succeeded.
- core:
    result: success
    statistics:
      Failed: 0
      Passed: 2
      Skipped: 0
  name: MESH-GRPC
  summary: Core tests succeeded.
