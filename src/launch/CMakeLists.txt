sonde_part(launch sonde_collect)
