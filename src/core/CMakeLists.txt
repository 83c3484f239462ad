sonde_part(core sonde_base)
