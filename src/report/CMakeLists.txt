sonde_part(report sonde_analysis)
