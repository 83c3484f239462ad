sonde_part(attach sonde_launch)
