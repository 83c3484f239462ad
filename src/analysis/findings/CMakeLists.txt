sonde_part(findings sonde_analysis)
