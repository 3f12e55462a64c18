"""The `sitewarden` command, and the only place that wires services to their back ends."""
