sonde_part(system sonde_profile)
