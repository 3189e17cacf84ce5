apiVersion: v2
name: steerway
description: An xDS control plane for Envoy and gRPC, and an Ingress controller
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
