# The list of tables names the findings, which read the other tables.
sonde_part(analysis sonde_findings sonde_symbols sonde_counters sonde_decode sonde_channel m)
