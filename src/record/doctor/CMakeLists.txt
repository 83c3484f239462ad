sonde_part(doctor sonde_launch sonde_analysis)
