"""Running unattended: the schedule, status, doctor and gc."""
