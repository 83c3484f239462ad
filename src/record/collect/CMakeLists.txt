sonde_part(collect sonde_channel sonde_system sonde_symbols dep::jansson sonde_devices sonde_counters m)
