"""The appliance's own host: arms that run on it, and the reboots that change it."""
