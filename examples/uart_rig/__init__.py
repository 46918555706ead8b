"""An exported core behind a UART, with no CPU. docs/integration.md tells how to use it."""
