# How each model is kept, what its columns mean, and what must be true of its rows.
# materialized: view (never stored), daily (stored by `day`) or table (stored whole).

stg_clicks:
  materialized: view

link_sightings:
  materialized: daily
  columns:
    day: [DATE, The day of the sighting.]
    anonymous_id: [VARCHAR, The id before login.]
    user_id: [VARCHAR, The id after login.]
    first_seen: [TIMESTAMPTZ, The day's first sighting.]

user_links:
  materialized: table
  columns:
    anonymous_id: [VARCHAR, The id before login.]
    user_id: [VARCHAR, The user that it belongs to.]
    day: [DATE, The day from which the link is known.]
    first_seen: [TIMESTAMPTZ, When it was first seen.]
  tests:
    one_user_an_id: {unique: [anonymous_id]}

exposures:
  materialized: daily
  columns:
    day: [DATE, The day of the click.]
    experiment: &experiment [VARCHAR, The experiment.]
    user_id: &user_id [VARCHAR, The id on the click.]
    user_hash: [UBIGINT, "A hash of the experiment and the id, which is quick to search."]
    outcome: [VARCHAR, "What the click did: enrolled, crossed or excluded."]
    timestamp: [TIMESTAMPTZ, When the user clicked.]
    _date_only: [BOOLEAN, Whether the log gave no time of day.]
    in_period: [BOOLEAN, Whether the click fell between the experiment's start and end.]
    enrolled_on: &enrolled_on [DATE, The day of the user's first valid click.]
    variant: &variant [VARCHAR, The variant of the user's first valid click.]
    segments: &segments [VARCHAR, "That click's segment values, as a JSON list."]
    unit: &unit [VARCHAR, "That click's `unit`, if the experiment has one."]
    exclusion: &exclusion [VARCHAR, "Why the user is excluded or, with a variant, was until now."]
  tests:
    only_the_excluded_lack_a_variant: {holds: "(variant is null) = (outcome = 'excluded')"}

first_clicks:
  materialized: view

screenings:
  materialized: daily
  only_with: screening_rules
  columns:
    day: [DATE, The day of the first valid click.]
    experiment: *experiment
    user_id: *user_id
    outcome: &screened [VARCHAR, "What became of the user: enrolled, ruled_out, outside_where, or waiting to activate."]
    timestamp: [TIMESTAMPTZ, When the user clicked.]
    _date_only: [BOOLEAN, Whether the log gave no time of day.]
    variant: *variant
    segments: *segments
    unit: *unit
    exclusion: *exclusion
    excluded_on: &excluded_on [DATE, The day of a login as a user whom `exclude` names.]
    has_row: &has_row [BOOLEAN, Whether the users table had a row for them at the click.]
    unreadable: &unreadable [VARCHAR, Which attribute is not what a condition needs.]

first_activations:
  materialized: daily
  only_with: activation_rules
  columns:
    day: [DATE, The day of the activation.]
    experiment: *experiment
    user_id: *user_id
    timestamp: [TIMESTAMPTZ, When the user activated.]
    _date_only: [BOOLEAN, Whether the log gave no time of day.]
    variant: *variant
    segments: *segments
    unit: *unit
    excluded_on: *excluded_on

screened_exposures:
  materialized: view

enrolments:
  materialized: view

crossovers:
  materialized: daily
  columns:
    day: [DATE, The day on which the user saw another variant.]
    experiment: *experiment
    user_id: *user_id
    enrolled_on: *enrolled_on
    variant: *variant
    segments: *segments
    unit: *unit
  tests:
    follows_enrolment: {holds: day >= enrolled_on}

linked_enrolments:
  materialized: view

departures:
  materialized: table
  columns:
    experiment: *experiment
    user_id: *user_id
    enrolled_on: *enrolled_on
    variant: *variant
    segments: *segments
    unit: *unit
    crossed_on: [DATE, The day from which the user is known to have seen two variants.]
    merged_on: [DATE, The day from which the id is known to be of a user who enrolled earlier.]
    excluded_on: *excluded_on
  tests:
    one_row_a_user: {unique: [experiment, user_id, unit]}

attributed_conversions:
  materialized: daily
  columns:
    day: *enrolled_on
    experiment: *experiment
    user_id: *user_id
    variant: *variant
    segments: *segments
    unit: *unit
    event: [VARCHAR, The kind of conversion.]
    revenue: [DOUBLE, Its value.]
    readings: &readings
      - STRUCT(matches BOOLEAN, is_undecided BOOLEAN, amount DOUBLE, note UTINYINT)[]
      - What the experiment's metrics read from it for their `where` and `value`.
    unconverted_sign: [INTEGER, "The sign of a value that has no exchange rate, and otherwise 0."]
    elapsed_days: [DOUBLE, The time since the first click; negative before it.]
    lag: [INTEGER, "Calendar days since the first click, at most the window."]
    known_late_on: [DATE, "The day it came to light, if later than `day` plus `lag`."]
  tests:
    lag_fits_elapsed_time: {holds: abs(lag - elapsed_days) < 2}

after_window_conversions:
  materialized: daily
  columns:
    day: [DATE, The day of the conversion.]
    experiment: *experiment
    user_id: *user_id
    enrolled_on: *enrolled_on
    variant: *variant
    segments: *segments
    unit: *unit
    event: [VARCHAR, The kind of conversion.]
    revenue: [DOUBLE, Its value.]
    readings: *readings
    elapsed_days: [DOUBLE, The time since the first click.]
    lag: [INTEGER, Calendar days from the first click until the conversion was known.]
  tests:
    follows_enrolment: {holds: day >= enrolled_on}

converter_spans:
  materialized: view

exposure_counts:
  materialized: daily
  columns:
    day: [DATE, The day of the click.]
    experiment: *experiment
    variant: *variant
    segments: *segments
    unit: *unit
    exclusion: *exclusion
    outcome: *screened
    has_row: *has_row
    unreadable: *unreadable
    users: [BIGINT, How many users.]
  tests:
    everyone_is_accounted_for: {holds: variant is not null or exclusion is not null}

daily_visitors:
  materialized: daily
  columns:
    day: [DATE, The day of the click.]
    experiment: [VARCHAR, "The experiment, with or without a file."]
    variant: [VARCHAR, "The variant shown, declared or not."]
    visitors: [BIGINT, "Distinct users, new or returning; with a `unit`, distinct units."]

cohorts:
  materialized: view

converter_events:
  materialized: view

followed_events:
  materialized: view
