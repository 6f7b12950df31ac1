apiVersion: v2
name: ogham
description: A cluster of Ogham, a real-time analytics database
type: application
version: 0.1.0
appVersion: 0.1.0
