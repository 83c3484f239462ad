sonde_part(analysis sonde_profile sonde_decode m)
