"""The operations where the time goes. Each is tuned for float32 on the CPU, and portable too."""
