# The classes of Europe and the United States. Its patterns come before those of its base.
base: de-artwork
style: world
emphasis: {other_sign: 55, not_a_sign: 10, other_speed_limit: 6, end_speed_limit: 1, zone: 1.3,
           end_zone: 0.7, minimum_speed: 0.5, town_entry: 7, town_exit: 4, home_zone: 2.5,
           end_home_zone: 1.5, stop: 4, give_way: 3.5, no_entry: 2, one_way: 3,
           end_all_restrictions: 2.5}

# The classifier reads digits, and these are drawn: a value needs no artwork.
values:
  speed_limit_{}: [5, 6, 7, 8, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90,
                   95, 100, 105, 110, 115, 120, 125, 130, 135, 140, 150]
  end_speed_limit_{}: [5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90, 95,
                       100, 105, 110, 115, 120, 125, 130, 135, 140, 150]
  zone_{}: &zones [5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90]
  end_zone_{}: *zones
  minimum_speed_{}: [10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 90, 100, 110, 120,
                     130]
  speed_limit_{}_mph: [5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85]

# Mapillary's names have `--`; the Dutch files are G1 to G6; the Danish are C55, C56 and E42 to
# E69; the rest are Finnish. Mapillary's LED signs are left for checks.
classes:
  speed_limit_20: [C32_2]
  speed_limit_30: [C32_3]
  speed_limit_40: [C32_4]
  speed_limit_50: [C32_5]
  speed_limit_60: [C32, C55]
  speed_limit_70: [C32_6]
  speed_limit_80: [C32_7]
  speed_limit_100: [C32_8]
  speed_limit_120: [C32_9]
  end_speed_limit_20: [C33_2]
  end_speed_limit_30: [C33_3]
  end_speed_limit_40: [C33]
  end_speed_limit_50: [C33_4]
  end_speed_limit_60: [C33_5, C56]
  end_speed_limit_70: [C33_6]
  end_zone_30: [C35_2]
  end_zone_40: [C35, E69.4]
  end_zone_50: [C35_3]
  speed_limit_15_mph: [regulatory--maximum-speed-limit-15--g3]
  speed_limit_20_mph: [regulatory--maximum-speed-limit-20--g3]
  speed_limit_25_mph: [regulatory--maximum-speed-limit-25--g2]
  speed_limit_30_mph: [regulatory--maximum-speed-limit-30--g3]
  speed_limit_35_mph: [regulatory--maximum-speed-limit-35--g2]
  speed_limit_40_mph: [regulatory--maximum-speed-limit-40--g3]
  speed_limit_45_mph: [regulatory--maximum-speed-limit-45--g3]
  speed_limit_50_mph: [regulatory--maximum-speed-limit-50--g3]
  speed_limit_55_mph: [regulatory--maximum-speed-limit-55--g2]
  speed_limit_60_mph: [regulatory--maximum-speed-limit-60--g3]
  speed_limit_65_mph: [regulatory--maximum-speed-limit-65--g2]
  speed_limit_70_mph: [regulatory--maximum-speed-limit-70--g3]
  speed_limit_75_mph: [regulatory--maximum-speed-limit-75--g2]
  give_way: [B5]
  minimum_speed_30: [zeichen.275-30]
  town_entry: ["information--built-up-area--*", E22, E55]
  town_exit: ["information--end-of-built-up-area--*", E23, E56]
  home_zone: [zeichen.325.1, "information--living-street--*", G5, E24, E51]
  end_home_zone: [zeichen.325.2, "information--end-of-living-street--*", G6, E25, E52]
  pedestrian_zone: [zeichen.242.1, "information--pedestrians-only--*",
                    regulatory--pedestrians-only--g3, E26]
  end_pedestrian_zone: [zeichen.242.2, "regulatory--end-of-pedestrians-only--g[234]", E27]
  cycle_street: [zeichen.244.1, DE_244_3, E28]
  end_cycle_street: [zeichen.244.2, DE_244_4, E29]
  expressway_start: [zeichen.331.1, "information--limited-access-road--*", G3, E17, E17_2, E43]
  expressway_end: [zeichen.331.2, "information--end-of-limited-access-road--*", G4, E18, E18_2, E45]
  motorway_start: ["information--motorway--*", G1, E15, E15_2, E42]
  motorway_end: ["information--end-of-motorway--*", G2, E16, E16_2, E44]
  one_way: ["regulatory--one-way-*--g1", "regulatory--one-way-[lr]*--g3", E14.1, E14.2]
  stop: [regulatory--stop--g1, B6]
  turn_left: [regulatory--turn-left--g1, regulatory--turn-left-ahead--g1]
  turn_right: [regulatory--turn-right--g1, regulatory--turn-right-ahead--g1]
  go_straight: [regulatory--go-straight--g1]
  pedestrian_crossing: ["information--pedestrians-crossing--g[12]"]
  plate: ["complementary--except-*", "complementary--when-*", "complementary--trucks*",
          "complementary--distance--*", "complementary--priority-route-*", "complementary--snow--*",
          "complementary--time-*", "complementary--trailers--*", "complementary--buses*",
          "complementary--vehicles*", "complementary--weight-*", "complementary--w[eo]*days--*"]
  other_sign: ["complementary--maximum-speed-limit-[2-5]?--*", "complementary--advisory-*",
    "information--*-route--*", "information--*-advisory-*", "information--end-of-minimum-speed-[3-8]0*",
    "information--highway-*", "information--street-name-*", "information--parking*",
    "information--dead-end*", "information--bus-*", "information--tunnel*", "information--gas-*",
    "information--general-*", "information--camera*", "information--disabled-*",
    "regulatory--truck-speed-limit-[3-6]?--*", "regulatory--night-speed-limit-[46]5--*",
    "regulatory--advisory-*", "regulatory--state-route--*", "regulatory--your-speed--*",
    "regulatory--do-not-*", "regulatory--dual-lanes-*", "regulatory--triple-lanes-*",
    "regulatory--no-turn*", "regulatory--no-left-*", "regulatory--no-right-*",
    "regulatory--no-u-turn--*", "regulatory--no-parking-or-no-stopping--*",
    "regulatory--stop-here-*", "regulatory--wrong-way--*", "regulatory--radar-*",
    "regulatory--speeding-*", "regulatory--reserved-parking--*", "regulatory--*-parking-zone--*",
    "regulatory--parking-restrictions--*", "regulatory--weight-limit--g7",
    "regulatory--weight-limit-with-*", "regulatory--keep-*t--g[23]", "regulatory--turn-*t--g2",
    "regulatory--go-straight--g3", "regulatory--end-of-priority-road--*",
    "warning--*speed-limit--*", "warning--added-lane-*", "warning--railroad-intersection--*"]
