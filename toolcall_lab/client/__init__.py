"""connect(), and what lies under the SDK: the transport, the provider and the recorder."""
