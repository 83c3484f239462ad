sonde_part(unwind sonde_base)
