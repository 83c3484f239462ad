sonde_part(channel sonde_core sonde_unwind)
