version: 2
joints: [shoulder, elbow]
position_unit: [deg, mm]
scale: {position: [1, -1]}
offset: {position: [0, 0.5]}
time_unit: ms
rate: 50
ignore: [wrench]
