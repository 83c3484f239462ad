sonde_part(secrets sonde_core)
