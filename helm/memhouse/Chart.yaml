apiVersion: v2
name: memhouse
description: A memory service for AI agents, on your own PostgreSQL, NATS and S3.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
