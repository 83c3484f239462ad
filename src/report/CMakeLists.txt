sonde_part(report sonde_analysis sonde_devices)
