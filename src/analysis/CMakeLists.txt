sonde_part(analysis sonde_profile m)
