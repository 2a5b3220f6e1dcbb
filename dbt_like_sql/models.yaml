# How each model is kept, what its columns mean, and what must be true of its rows.
# materialized: view (never stored), daily (stored by `day`) or table (stored whole).
# key: lets a change be computed only for the ids that it touches; see `Declaration.key`.

stg_clicks:
  materialized: view

link_sightings:
  materialized: daily
  key: [anonymous_id, day]
  columns:
    day: [DATE, The day of the sighting.]
    anonymous_id: [VARCHAR, The id before login.]
    user_id: [VARCHAR, The id after login.]
    first_seen: [TIMESTAMPTZ, The day's first sighting.]

first_logins:
  materialized: table
  key: [anonymous_id]
  columns:
    anonymous_id: [VARCHAR, The id before login.]
    user_id: [VARCHAR, The first user who logged in under it.]
    day: [DATE, The day from which the link is known.]
    first_seen: [TIMESTAMPTZ, When it was first seen.]
  tests:
    one_user_an_id: {unique: [anonymous_id]}

login_chains:
  materialized: table
  key: [anonymous_id]
  reads_other_ids: true
  columns: &links
    anonymous_id: [VARCHAR, The id before login.]
    user_id: [VARCHAR, The user that it belongs to.]
    day: [DATE, The day from which the link is known.]
    first_seen: [TIMESTAMPTZ, When it was first seen.]
    chain:
      - STRUCT(user_id VARCHAR, day DATE, first_seen TIMESTAMPTZ)[]
      - If other ids lie between the two, those that it belonged to in turn, and from when.

user_links:
  materialized: view
  columns: *links

exposures:
  materialized: daily
  key: [user_id, experiment, day]
  found_by: [user_hash, "hash(experiment, user_id)"]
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
  key: [user_id, experiment, day]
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
  key: [user_id, experiment, day]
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
  materialized: view

linked_enrolments:
  materialized: view

leavers:
  materialized: view

paired_conversions:
  materialized: view

converter_spans:
  materialized: view

user_records:
  materialized: table
  key: [user_id, experiment]
  matters_to:
    # Most users who enrol neither convert, log in nor cross over, and so have no record.
    exposures: |
      select user_id from {{ ref('exposures') }} where outcome = 'crossed'
      union all
      select user_id from {{ ref(
          'conversions',
          days_before=longest_cuped + 1,
          days_after=[longest_window, followed_days] | max + 1
      ) }}
      union all
      select unnest([anonymous_id, user_id]) from {{ ref('first_logins') }}
  columns:
    day: *enrolled_on
    experiment: *experiment
    user_id: *user_id
    variant: *variant
    segments: *segments
    unit: *unit
    entry: [VARCHAR, "What the row is: a conversion, one after_window, or a departure."]
    event: [VARCHAR, The kind of conversion.]
    revenue: [DOUBLE, Its value.]
    readings:
      - STRUCT(matches BOOLEAN, is_undecided BOOLEAN, amount DOUBLE, note UTINYINT)[]
      - What the experiment's metrics read from it for their `where` and `value`.
    unconverted_sign: [INTEGER, "The sign of a value that has no exchange rate, and otherwise 0."]
    elapsed_days: [DOUBLE, The time since the first click; negative before it.]
    lag: [INTEGER, "Calendar days since the first click; within the window, at most its length."]
    known_late_on: [DATE, "The day it came to light, if later than `day` plus `lag`."]
    valid_from: [DATE, The first day of the span.]
    valid_until: [DATE, "The first day of the next span, if there is one."]
    crossed_on: [DATE, The day from which the user is known to have seen two variants.]
    merged_on: [DATE, The day from which the id is known to be of a user who enrolled earlier.]
    excluded_on: *excluded_on
  tests:
    lag_fits_elapsed_time: {holds: entry <> 'conversion' or abs(lag - elapsed_days) < 2}
    leaving_follows_enrolment: {holds: "coalesce(least(crossed_on, merged_on) >= day, true)"}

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

departures:
  materialized: view

cohorts:
  materialized: view

converter_events:
  materialized: view

attributed_conversions:
  materialized: view

followed_events:
  materialized: view
