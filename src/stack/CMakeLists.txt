sonde_part(stack sonde_base)
