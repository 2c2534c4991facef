apiVersion: v2
name: memhouse
description: A memory service for AI agents, on your own PostgreSQL, NATS and S3.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
