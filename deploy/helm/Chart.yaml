apiVersion: v2
name: berth
description: A self-hosted server that gives any MCP client a real Linux workspace in a container
type: application
version: 0.1.0
appVersion: 0.1.0
# The first version whose exec can end a program's input.
kubeVersion: ">=1.30.0-0"
