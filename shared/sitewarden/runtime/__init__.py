"""What every service needs round its own work: start-up, shutdown, health, logs and guarded HTTP."""
