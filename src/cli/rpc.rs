//! The `rpc` command.

use serde_json::Value;

use crate::error::{Code, Error, Result};
use crate::home::Context;

#[derive(clap::Args)]
pub struct RpcArgs {
    /// An object of options that lie under the saved ones
    #[arg(long, value_name = "JSON", default_value = "{}", hide_default_value = true)]
    defaults: String,
}

pub fn run(args: &RpcArgs, context: &Context) -> Result<()> {
    let defaults = serde_json::from_str(&args.defaults).ok().filter(Value::is_object).ok_or_else(|| {
        Error::new(Code::Usage, "--defaults is not a JSON object", r#"write it as in --defaults '{"maxResults":10}'"#)
    })?;
    crate::rpc::serve(context, &defaults);
    Ok(())
}
