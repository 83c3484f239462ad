sonde_part(analysis sonde_symbols sonde_counters sonde_decode m)
