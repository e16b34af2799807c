//! Everyday words, with those that a manual may use in their place. A match on one is a weak sign.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::stem;

/// Each group's words stand for each other.
const GROUPS: &[&str] = &[
    // Doing
    "remove delete strip drop discard erase clear purge prune unset",
    "add append insert",
    "create make generate build construct",
    "change modify update alter replace edit set",
    "stop kill terminate abort halt cancel interrupt exit quit",
    "start begin launch",
    "run execute invoke call",
    "find search look locate match",
    "show display print list output report",
    "hide suppress omit conceal",
    "get fetch retrieve obtain download",
    "send deliver forward relay transmit",
    "keep retain preserve remain",
    "save store write persist",
    "load import read",
    "export dump",
    "allow permit enable accept",
    "prevent disable forbid deny refuse reject block",
    "ignore skip exclude omit",
    "limit restrict maximum maximal max",
    "check verify validate test",
    "convert turn transform translate",
    "merge combine join concatenate",
    "split divide separate partition",
    "sort order",
    "filter select predicate",
    "copy clone duplicate",
    "move rename",
    "undo revert restore reset rollback",
    "repeat retry again",
    "wait sleep pause delay timeout",
    "hang timeout freeze",
    "loop iterate iteration traverse walk",
    "choose select pick",
    "fix repair recover",
    "raise throw",
    "increase raise grow",
    "reduce decrease shrink lower",
    "scale resize",
    "cut trim crop truncate",
    "compress zip archive",
    "install setup",
    "login authenticate authentication",
    // Things
    "folder directory dir",
    "error failure fail exception fatal",
    "warning warn",
    "broken invalid corrupt damaged",
    "item element entry member",
    "argument parameter option flag",
    "setting configuration config option",
    "function method",
    "program command executable process",
    "variable parameter",
    "string text",
    "list array vector sequence",
    "dictionary dict map mapping",
    "row record",
    "column field",
    "index position offset",
    "size length bytes",
    "number count many",
    "piece chunk part segment",
    "prefix leading beginning",
    "suffix trailing ending",
    "whitespace space blank",
    "newline linebreak",
    "time duration seconds",
    "date day timestamp",
    "password credential secret",
    "permission privilege access",
    "owner ownership owned",
    "user account",
    "machine computer host system",
    "processor cpu core",
    "memory ram heap",
    "address url uri link",
    "internet network remote",
    "mail email message",
    "picture image photo",
    "sound audio",
    "movie video",
    "price cost fee",
    // Qualities
    "big large huge",
    "small little tiny",
    "largest biggest maximum maximal",
    "smallest minimum minimal",
    "fast quick speed",
    "latest newest recent last",
    "old stale obsolete outdated",
    "same identical equal duplicate",
    "twice duplicate multiple repeated",
    "every all each",
    "automatic automatically auto implicit",
    "missing absent",
    "locked busy",
    "safe secure trusted",
    "parallel concurrent simultaneous",
    "nested recursive",
    "temporary temp",
    // Chinese
    "删除 移除 清除 卸载 去掉",
    "添加 增加 加入",
    "创建 建立 新建 生成",
    "修改 更改 改变 变更",
    "停止 终止 杀死 结束",
    "运行 执行 启动",
    "查找 搜索 寻找 查询",
    "查看 显示 列出",
    "设置 配置 设定",
    "阻止 禁止 防止 禁用",
    "允许 启用 开启",
    "升级 更新",
    "打包 构建 编译",
    "检查 验证 校验",
    "错误 失败 异常 报错",
    "目录 文件夹",
    "命令 指令",
    "参数 选项",
    "密码 口令",
];

/// Those of the word with this stem, without itself.
pub fn of(word_stem: &str) -> &'static [&'static str] {
    static BY_STEM: LazyLock<HashMap<String, Vec<&str>>> = LazyLock::new(|| {
        let mut table: HashMap<String, Vec<&str>> = HashMap::new();
        for group in GROUPS {
            for word in group.split(' ') {
                let others = group.split(' ').filter(|other| stem(other) != stem(word));
                table.entry(stem(word).into_owned()).or_default().extend(others);
            }
        }
        table
    });
    BY_STEM.get(word_stem).map_or(&[], Vec::as_slice)
}
