sonde_part(analysis sonde_profile sonde_counters sonde_decode m)
