sonde_part(base)
