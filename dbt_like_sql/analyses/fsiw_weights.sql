-- One row a click in the training span, with its cell's weight.
select
    fsiw_clicks.click_id,
    fsiw_clicks.user_id,
    fsiw_clicks.timestamp,
    fsiw_clicks.experiment,
    fsiw_clicks.age as age_days,
    fsiw_cells.converted,
    fsiw_cells.weight,
    fsiw_cells.prob_arrived,
    fsiw_cells.prob_never,
    fsiw_cells.predicted_rate
from fsiw_clicks
natural inner join fsiw_cells
