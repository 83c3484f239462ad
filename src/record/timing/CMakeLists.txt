sonde_part(timing sonde_collect sonde_devices)
